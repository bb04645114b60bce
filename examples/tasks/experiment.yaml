# Twelve small coding tasks under two system prompts. 48 runs. With no key, script.mjs plays the model:
#
#   pinspect lock experiment.yaml
#   pinspect run experiment.yaml --script script.mjs --out record     (without --script, the real model runs)
#   pinspect grade record
#   pinspect report record
name: coding-tasks
question: Does asking an agent to try edge cases make its code pass more hidden tests?
hypothesis: More tasks pass under the careful prompt.

# Each subfolder is a task: mission.md, the workspace/ that is given, hidden/ tests, and a solution.sh that proves them.
tasks: { folder: tasks }

# via: openrouter # uncomment to reach every model with OPENROUTER_API_KEY alone
models:
  claude: { provider: anthropic, id: claude-sonnet-5-5 }
model: claude
agent: bare # or claude-code, codex, gemini-cli, opencode
ending: reply # the run ends with the agent's first answer
limits: { steps: 20, minutes: 5 }

vary:
  prompt:
    careful:
      system: You are a Python programmer. Before you answer, list the edge cases and run your code on each.
    plain:
      system: You are a Python programmer.
repeats: 2

measures:
  checks:
    # Only lib.py is taken from the agent, so no other file of its own can affect the tests.
    tests-pass: { run: python3 -m unittest, take: [lib.py] }

# The task is the unit: the test asks whether the prompt would help on other tasks like these.
analysis:
  primary: { measure: tests-pass, compare: prompt }
