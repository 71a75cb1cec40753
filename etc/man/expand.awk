# Turns a page of this directory into Markdown that suits a man page. A line "@include PATH" stands
# for that file of the project. In it, tables become definition lists, as they are too wide for a
# terminal; links to other files become plain words; and sections move up a level.

function unlink_files(line,    link) {
    while (match(line, /\[[^][]*\]\([^():]*\)/)) {
        link = substr(line, RSTART + 1, RLENGTH - 1)
        sub(/\]\([^()]*\)$/, "", link)
        line = substr(line, 1, RSTART - 1) link substr(line, RSTART + RLENGTH)
    }
    return line
}

function split_row(line, cells,    count, i) {
    gsub(/\\\|/, "\001", line)
    count = split(line, cells, / *\| */)
    for (i = 1; i <= count; i++)
        gsub(/\001/, "|", cells[i])
    return count - 1
}

# The first cell is the term. The others go under their headings, but for a lone one or "Meaning".
function print_row(line,    cells, last, before, i) {
    last = split_row(line, cells)
    printf "%s%s\n", cells[2] ~ /^[0-9]+$/ ? headings[2] " " : "", cells[2]
    before = ": "
    if (last == 3 || headings[last] == "Meaning") {
        printf "%s%s", before, cells[last--]
        before = "  \n  "
    }
    for (i = 3; i <= last; i++) {
        if (cells[i] != "") {
            printf "%s*%s:* %s", before, headings[i], cells[i]
            before = "  \n  "
        }
    }
    print "\n"
}

function print_markdown(line) {
    row = line ~ /^\|/ ? row + 1 : 0
    if (row == 1)
        split_row(line, headings)
    else if (row > 2)
        print_row(line)
    else if (line ~ /^## /)
        print toupper(substr(line, 2))
    else if (line ~ /^###/)
        print substr(line, 2)
    else if (!row && line !~ /^(# |!\[)/)
        print line
}

$1 == "@include" {
    verbatim = $2 !~ /\.md$/
    while ((status = getline line < (root "/" $2)) > 0) {
        if (line ~ /^ *```/)
            verbatim = !verbatim
        if (verbatim)
            print line
        else
            print_markdown(unlink_files(line))
    }
    if (status < 0) {
        print FILENAME ": cannot read " $2 > "/dev/stderr"
        exit 1
    }
    next
}

{ print }
