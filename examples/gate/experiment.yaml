# A gate for a pull request that changes CLAUDE.md. 24 runs. workflow.yml runs it on GitHub. With no key:
#
#   pinspect lock experiment.yaml
#   pinspect run experiment.yaml --script script.mjs --grade --out record     (without --script, the real model runs)
#   pinspect report record --gate     (exits with 1, because the script plants a loss)
name: gate
question: Is the changed CLAUDE.md no worse than the base branch's?

agent: claude-code
# via: openrouter # uncomment to reach every model with OPENROUTER_API_KEY alone
models:
  claude: { provider: anthropic, id: claude-sonnet-5-5 }
model: claude

tasks: { folder: tasks } # Use your own, such as those that "pinspect init --from-git" writes.
ending: reply
limits: { steps: 30, minutes: 10 }

vary:
  instructions:
    changed: { workspace: changed }
    base: { workspace: base }

measures:
  checks:
    tests-pass: { run: python3 -m unittest, take: [lib.py] }

analysis:
  # Twelve tasks can rule out only a large loss. "pinspect lock" prints the smallest margin that your tasks can show.
  primary: { measure: tests-pass, compare: instructions, levels: [changed, base], margin: 0.3 }
