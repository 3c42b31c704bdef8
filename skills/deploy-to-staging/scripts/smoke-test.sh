#!/bin/sh
if [ ! -s .staging/index.html ]; then
  echo "Failed: staging has no index.html." >&2
  exit 1
fi
echo "Smoke test passed."
