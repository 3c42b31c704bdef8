skill: ../skills/release-notes
alongside: ["../skills/{hello,greet,deploy-to-staging,release-notes,profile-csv}", rivals/*]
sampling: { max_tokens: 300 } # enough for these tasks; a small model that rambles is stopped early
max_steps: 5
trigger:
  should:
    - Write the release notes for 2.4
    - I need a changelog entry for this release
    - Summarise what changed since the last tag for our users
    - Draft the notes for tomorrow's release
    - Prepare the what's-new text for the next version
  should_not:
    - { prompt: Write up the notes from today's meeting, instead: meeting-minutes }
    - { prompt: Release this to the staging server, instead: deploy-to-staging }
    - When was Python 3 first released?
    - What does semantic versioning mean?
    - What are the notes in a C major chord?
follow:
  - name: a feature and a fix
    prompt: Write the release notes
    setup:
      - git init -q
      - git commit -q --allow-empty -m first
      - git tag v1.0.0
      - 'git commit -q --allow-empty -m "feat: add dark mode"'
      - 'git commit -q --allow-empty -m "chore: bump eslint"'
      - 'git commit -q --allow-empty -m "fix: stop the login crash"'
    expect:
      - steps: 1
      - {
          file: RELEASE_NOTES.md,
          contains: [dark mode, login crash],
          not_contains: eslint,
          ignore_case: true,
          step: 2,
        }
      - { reply_contains: RELEASE_NOTES.md, step: 3 }
  - name: nothing new
    prompt: Write the release notes
    setup: git init -q && git commit -q --allow-empty -m first && git tag v1.0.0
    expect:
      - steps: 1
      - no_file: RELEASE_NOTES.md
      - reply_matches: (?i)no (new )?changes|nothing
