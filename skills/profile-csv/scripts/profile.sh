#!/bin/sh
# Profiles a comma-separated file with a header and one record on each line.
if [ ! -f "$1" ]; then
  echo "There is no file named $1." >&2
  exit 1
fi
tr -d '\r' < "$1" | awk '
  $0 == "" { next }
  columns == 0 { columns = split($0, names, ","); next }
  {
    rows++
    if (seen[$0]++) duplicates++
    line = $0
    gsub(/"[^"]+"/, "quoted", line)
    split(line, cells, ",")
    for (i = 1; i <= columns; i++) if (cells[i] ~ /^ *("")? *$/) empty[i]++
  }
  END {
    print "Rows: " rows + 0
    print "Columns: " columns + 0
    for (i = 1; i <= columns; i++) if (empty[i]) print "Problem: column " names[i] " is empty in " empty[i] " of them."
    if (duplicates) print "Problem: duplicate rows: " duplicates
  }'
