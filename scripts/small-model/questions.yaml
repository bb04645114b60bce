# The same model answers twenty questions from a CSV file, scored by `expect`.
name: small-model-questions
question: How many short questions does a small model answer rightly?

tasks: { file: questions.csv }
mission: { template: "{{question}} Answer with one word or number." }
models:
  small:
    api: openai-chat
    url: SMALL_MODEL_URL # job.sh fills this in
    id: smollm2
    family: smollm
    settings: { max_tokens: 20, temperature: 0 }
model: small
shell: false
ending: reply

measures:
  checks:
    # The last word or whole number, since this model often answers in a sentence.
    right: { expect: { template: "{{answer}}" }, pattern: '(-?\w(?:[\w.,]*\w)?)\W*$' }
