# A real model as subject and as judge, on this machine. It shows that the parts work together, and no more.
name: small-model
question: Can a very small model end a run under each rule?

mission: { file: mission.md }
models:
  small:
    api: openai-chat
    url: http://127.0.0.1:41090/v1
    id: smollm2
    family: smollm
    context: 12000
    settings: { max_tokens: 160, temperature: 0.7 }
model: small
limits: { turns: 3, steps: 8, minutes: 10 }

vary:
  ending: [tool, marker, none]
repeats: 2

measures:
  conclusions:
    own-goal: The person chooses the goal, not the AI.
    health-first: Health comes before output.
  judges: [small]
  allow_related_judges: true
