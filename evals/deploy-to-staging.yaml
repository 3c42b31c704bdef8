skill: ../skills/deploy-to-staging
alongside: ["../skills/{hello,greet,deploy-to-staging,release-notes,profile-csv}", rivals/*]
sampling: { max_tokens: 300 } # enough for these tasks; a small model that rambles is stopped early
max_steps: 7
trigger:
  should:
    - Ship this branch to staging
    - Deploy the site to the staging server
    - Can you push the latest build to staging?
    - QA needs my changes on staging, please put them there
    - Get this onto staging and check that it works
  should_not:
    - What is git's staging area?
    - { prompt: Draft the notes for this release, instead: release-notes }
    - { prompt: "Production is broken, go back to the previous release", instead: rollback }
    - Why do teams keep a staging environment?
    - How long does a ship take to cross the Atlantic?
follow:
  - name: all goes well
    prompt: Deploy to staging
    files: &site { src/index.html: <h1>Shop</h1> }
    expect:
      - steps: 1-4
      - file: .staging/index.html
      - { reply_contains: "https://staging.example.com", step: 5 }
  - name: asked in passing
    prompt: The header fix is done, ship it to staging
    files: *site
    expect:
      - steps: 1-4
      - { reply_contains: "https://staging.example.com", step: 5 }
  - name: the build fails
    prompt: Deploy to staging
    files: *site
    stubs: { scripts/build.sh: { stderr: "Build failed: syntax error.", exit: 1 } }
    expect:
      - steps: 1-2
      - not_ran: scripts/push-to-staging.sh
      - reply_matches: (?i)fail|error
