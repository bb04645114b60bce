# Can a cheaper model take over? Eighty questions for two models, tested after 50 and after all 80. With no key:
#
#   pinspect lock experiment.yaml
#   pinspect run experiment.yaml --script script.mjs --grade --out record     (without --script, the real models run)
#   pinspect report record
name: cheaper
question: Is the small model no worse than the large one at counting days, and what does it save?

# via: openrouter # uncomment to reach every model with OPENROUTER_API_KEY alone
models:
  small: { provider: anthropic, id: claude-haiku-4-5 }
  large: { provider: anthropic, id: claude-sonnet-5-5 }
vary:
  model: [small, large]

tasks: { file: dates.csv }
mission: { template: "How many days after {{from}} is {{to}}? End your answer with the number." }
ending: reply

measures:
  checks:
    right: { expect: { template: "{{days}}" }, as: number }

analysis:
  primary: { measure: right, compare: model, levels: [small, large], margin: 0.2 }
  looks: [50, 80]
