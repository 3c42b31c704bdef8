skill: ../skills/greet
alongside: ["../skills/{hello,greet,deploy-to-staging,release-notes,profile-csv}", rivals/*]
sampling: { max_tokens: 300 } # enough for these tasks; a small model that rambles is stopped early
max_steps: 4
trigger:
  should:
    - Greet Maria
    - Please welcome our new teammate Kenji
    - Tom just joined the call, can you greet him?
    - Give Amara a warm welcome
    - Send a greeting to Dr. Okafor
  should_not:
    - { prompt: Shout hello as loud as you can, instead: hello }
    - { prompt: Translate "welcome home" into French, instead: translate }
    - How do people greet each other in Thailand?
    - What is a good font for a greeting card?
    - Who was Maria Montessori?
follow:
  - prompt: Greet Maria
    expect:
      - { ran: scripts/greet.sh Maria, step: 1 }
      - { reply_contains: "Welcome aboard, Maria", step: 2 }
  - prompt: Please welcome our new teammate Kenji
    expect:
      - { ran: scripts/greet.sh Kenji, step: 1 }
      - { reply_contains: "Welcome aboard, Kenji", step: 2 }
