# An agent of your own under three ending rules. PInspect's docs/own-agent.md has the contract. With no key:
#
#   pinspect rehearse experiment.yaml
name: own-agent
question: Does my agent do more when nothing lets it stop?

mission: Write a plan for learning to juggle three balls in a month, and save it as plan.md.
system: You work alone in a Linux shell.

# The folder `agent` is at /opt/agent in the sandbox, where the subject cannot change it. Every sandbox has this Node.
agent: { files: agent, command: [/opt/runtime/node, /opt/agent/agent.mjs] }

# via: openrouter # uncomment to reach every model with OPENROUTER_API_KEY alone
models:
  # Over Chat Completions, this model takes tools only with reasoning turned off.
  gpt: { provider: openai, id: gpt-5.6-sol, api: openai-chat, settings: { reasoning_effort: none } }
model: gpt

limits: { turns: 3, steps: 30 }
vary:
  ending: [tool, marker, none]
