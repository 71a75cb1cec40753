# Holds the product's includes to the table of directories in docs/architecture.md, which is the
# first file. The others are the product's sources, by their paths from the top of the tree.

function part_of(path, steps, count) {
    count = split(path, steps, "/")
    return steps[1] == "supervisor" && count > 2 ? steps[2] : steps[1]
}

function complain(where, what) {
    print where ": " what
    failed = 1
}

NR == FNR {
    if (split($0, cells, "|") != 5 || cells[2] !~ /^ `[a-z\/]+\/` $/)
        next
    gsub(/[` ]/, "", cells[2])
    gsub(/`/, "", cells[4])
    part = part_of(cells[2] "file")
    for (i = split(cells[4], others, " "); i > 0; i--) {
        if (!(others[i] in listed))
            complain(FILENAME ":" FNR, others[i] " is not above " part)
        allowed[part, others[i]] = 1
    }
    listed[part] = allowed[part, part] = allowed[part, "base"] = 1
    next
}

FNR == 1 && !(part_of(FILENAME) in listed) {
    complain(FILENAME, "its directory is not in docs/architecture.md")
}

/^#include "[^"]*\// {
    split($0, quoted, "\"")
    if (!((part_of(FILENAME), part_of(quoted[2])) in allowed))
        complain(FILENAME ":" FNR, part_of(FILENAME) " may not include " quoted[2])
}

# So it can make no system call.
/^#include </ && part_of(FILENAME) == "core" {
    complain(FILENAME ":" FNR, "the core may not include " $2)
}

END {
    exit failed
}
