#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"

bold='' plain=''
[[ ! -t 1 ]] || bold=$'\e[1m' plain=$'\e[0m'

say() {
    printf '\n%s%s%s\n' "$bold" "$*" "$plain"
}

# show COMMAND...: as if typed.
show() {
    local word line=$
    for word; do
        [[ $word != *[\ \"]* ]] || word="'$word'"
        line+=" $word"
    done
    echo "$line"
    "$@" 2>&1 | sed 's/^/  /'
}

# await COMMAND...: until it succeeds.
await() {
    local deadline=$((SECONDS + 30))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || die "gave up waiting for: $*"$'\n'"$(cat molt.out)"
        sleep 0.05
    done
}

# status_has APP PATTERN
status_has() {
    [[ $(molt status --json "$1") =~ $2 ]]
}

# status_field APP NAME: the app's first member of that name, if it is a number or a plain word.
status_field() {
    status_has "$1" '"apps".*' && [[ ${BASH_REMATCH[0]} =~ \"$2\":\ *\"?([[:alnum:]]+) ]] &&
        echo "${BASH_REMATCH[1]}"
}

is_proven() {
    [[ $(status_field "$1" last_good) == "$(status_field "$1" snapshot)" ]]
}

# start_client COMMAND...: runs it again and again, never retrying. Each run adds a line to the file
# "answers" or the file "failures".
start_client() {
    : >answers
    : >failures
    touch asking
    while [[ -e asking ]]; do
        if answer=$("$@" 2>&1); then
            echo "$answer" >>answers
        else
            echo "${answer//$'\n'/ }" >>failures
        fi
    done &
    client=$!
    await test -s answers
}

# Lets the request in flight end.
stop_client() {
    rm -f asking
    [[ -z ${client:-} ]] || wait "$client" || true
    client=''
}

# tally NOUN PATTERN: counts answers by the part that matches. Fails if any request did.
tally() {
    grep -oE "$2" answers | uniq -c | sed "s/^ *\([0-9]*\) /  \1 $1 answered by /"
    echo "  $(wc -l <failures) $1 failed"
    sed 's/^/    /' failures
    [[ ! -s failures ]]
}

# start_molt CONFIG
start_molt() {
    echo "$1" >molt.conf
    show cat molt.conf
    echo '$ molt run molt.conf &'
    molt run molt.conf >molt.out 2>&1 </dev/null &
    keeper=$!
    await molt status
}

stop_molt() {
    [[ -z ${keeper:-} ]] || { kill "$keeper" && wait "$keeper"; } || true
    keeper=''
}

clean_up() {
    stop_client
    stop_molt
    remove_tree "$scratch"
}

# build_greeter DIRECTORY VERSION [FLAG...]
build_greeter() {
    mkdir -p "$1"
    cc -shared -fPIC -I"$root/runner/include" -DGREETER_VERSION="\"$2\"" "${@:3}" \
        -o "$1/greeter.so" "$root/plugins/greeter.c"
}

# A call that is running in a domain when that is killed has an unknown outcome, and molt says so
# rather than run it twice. To count only what molt can promise, the kill falls between two calls.
kill_between_calls() {
    echo "\$ kill -KILL $1"
    { flock 9 && kill -KILL "$1"; } 9>turn
}

swap_a_module() {
    build_greeter live 1.0
    build_greeter new 2.0
    build_greeter broken 3.0 -Dmolt_log=a_missing_function

    say "molt runs version 1.0 of the example module."
    start_molt 'apps = ({ name = "greeter"; module = "live/greeter.so"; probation = "1s"; });'
    show molt call greeter greet '{"name": "world"}'

    say "From here on a client calls it without pause, and never retries."
    start_client flock turn molt call greeter greet
    await is_proven greeter

    say "Copying version 2.0 over the running module is the deploy. Its count carries on."
    show cp new/greeter.so live/
    await grep -q '"2.0"' answers
    show molt call greeter greet
    await is_proven greeter

    say "Version 3.0 is broken. molt tries it aside, rejects it, and keeps 2.0."
    show cp broken/greeter.so live/
    await status_has greeter a_missing_function
    show molt status

    say "Between two calls, the domain is killed. It comes back as 2.0, not from the broken file."
    kill_between_calls "$(status_field greeter pid)"
    await status_has greeter '"restarts": *1'
    show molt call greeter greet
    sleep 0.3
    stop_client

    say "What molt saw:"
    show molt history greeter
    say "What the client saw:"
    tally calls '[0-9]+\.0'
    stop_molt
}

# free_port: one that nothing listens on just now.
free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

swap_a_web_server() {
    local port
    port=$(free_port)
    local fetch=(curl -fsS --noproxy '*' --max-time 20 "http://127.0.0.1:$port/")
    mkdir site
    echo 'version 1' >site/index.html
    echo ok >site/health
    export MOLT_STATE_DIR=$scratch/web-state

    say "The same goes for any server. This is Python's own, which knows nothing of molt."
    start_molt "apps = ({ name = \"web\"; source = \"site\"; settle = \"200ms\";
          command = \"python3 -m http.server $port\"; listen = [\"127.0.0.1:$port\"];
          health = \"/health\"; start_timeout = \"3s\"; });"
    await status_has web '"state": *"running"'
    start_client "${fetch[@]}"

    say "A client asks without pause. Each edit is a deploy, to a new process on the same port."
    for version in 2 3; do
        echo "\$ echo 'version $version' >site/index.html"
        echo "version $version" >site/index.html
        await grep -q "version $version" answers
    done

    say "Version 4 fails its health check. It is started, but no client ever reaches it."
    show rm site/health
    echo "\$ echo 'version 4' >site/index.html"
    echo 'version 4' >site/index.html
    await status_has web 'rejected: .*answered 404'
    stop_client

    say "What molt saw:"
    show molt history web | grep -v '^ *|'
    say "What the client saw:"
    tally requests 'version [0-9]+'
    stop_molt
}

(($# == 0)) || die "usage: ./dev demo"
need build demo
compile all

scratch=$(mktemp -d)
trap clean_up EXIT
cd "$scratch"
export PATH=$build/bin:$PATH MOLT_STATE_DIR=$scratch/state

swap_a_module
swap_a_web_server
