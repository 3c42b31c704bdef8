#!/bin/sh
# Fails on a merge conflict, and in a git repository on uncommitted changes too.
if grep -rqs '^<<<<<<< ' src; then
  echo "Failed: src has an unresolved merge conflict." >&2
  exit 1
fi
if [ -d .git ] && [ -n "$(git status --porcelain)" ]; then
  echo "Failed: there are uncommitted changes." >&2
  exit 1
fi
echo "No unfinished work."
