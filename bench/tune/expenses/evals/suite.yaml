repeats: 1
sampling: { max_tokens: 150 }
trigger:
  should:
    - I want to be paid back for yesterday's taxi
    - Please reimburse my hotel bill
    - File a claim for the client lunch
    - I bought a keyboard for work, can I get the money back?
    - Submit my train ticket for reimbursement
    - Claim the conference fee for me
    - Put in a claim for 40 euros of parking
    - Get me reimbursed for the team dinner
    - I paid for the flight myself, please claim it back
    - Hand in my receipts from the Berlin trip
    - Log my mileage so that I get it refunded
    - I need a refund for the office supplies I bought
  should_not:
    - What is inflation?
    - Who is on the ten dollar bill?
    - How big should a team be?
    - Why are taxis yellow in New York?
    - What is the currency of Japan?
    - What does ROI stand for?
