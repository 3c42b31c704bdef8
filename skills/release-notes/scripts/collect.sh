#!/bin/sh
# Groups the commits since the last tag by their Conventional Commits type. Housekeeping is left out.
tag=$(git describe --tags --abbrev=0 2>/dev/null)
subjects=$(git log --no-merges --format=%s "${tag:+$tag..}HEAD") || exit 1
if [ -z "$subjects" ]; then
  echo "No changes since $tag."
  exit 0
fi

section() {
  if [ -n "$2" ]; then
    printf '## %s\n%s\n' "$1" "$2" | sed -E '2,$ s/^([a-z]+(\([^)]*\))?!?: )?/- /'
  fi
}
section Features "$(echo "$subjects" | grep -E '^feat[(!:]')"
section Fixes "$(echo "$subjects" | grep -E '^fix[(!:]')"
section Other "$(echo "$subjects" | grep -Ev '^(feat|fix|chore|ci|docs|test|style|build|refactor)[(!:]')"
