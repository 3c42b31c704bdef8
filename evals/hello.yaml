skill: ../skills/hello
alongside: ["../skills/{hello,greet,deploy-to-staging,release-notes,profile-csv}", rivals/*]
sampling: { max_tokens: 300 } # enough for these tasks; a small model that rambles is stopped early
max_steps: 3
trigger:
  should:
    - Say hi as loudly as you can
    - Shout hello at me
    - Give me a big loud hello
    - Yell a hello in all caps
    - I can't hear you, say hello louder!
  should_not:
    - { prompt: Please greet our new colleague Priya, instead: greet }
    - { prompt: Translate "hello" into Japanese, instead: translate }
    - Where does the word hello come from?
    - Why is writing in capital letters seen as rude?
    - Show me a hello world program in C
follow:
  - prompt: Shout hello at me
    expect:
      - { reply_equals: HELLO!, step: 1 }
  - prompt: Say hi loudly, please
    expect:
      - { reply_equals: HELLO!, step: 1 }
