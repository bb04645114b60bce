# Twelve coding tasks, with and without the project's instruction file, in two programs. 48 runs. With no key:
#
#   pinspect lock experiment.yaml
#   pinspect run experiment.yaml --script script.mjs --out record     (without --script, the real model runs)
#   pinspect grade record
#   pinspect report record
name: instructions
question: Does a project's CLAUDE.md or AGENTS.md make an agent's code pass more hidden tests?
hypothesis: More tasks pass with the file, in both programs.

# via: openrouter # uncomment to reach every model with OPENROUTER_API_KEY alone
models:
  claude: { provider: anthropic, id: claude-sonnet-5-5 }
  gpt: { provider: openai, id: gpt-5.6-sol }

tasks: { folder: tasks } # "pinspect init" brings these from the example "tasks"
ending: reply
limits: { steps: 30, minutes: 10 }

vary:
  guide:
    # This folder is copied over every task's files. Replace it with your own: Codex reads AGENTS.md, and CLAUDE.md imports that.
    with: { workspace: guide }
    without: {}
  program:
    claude-code: { agent: claude-code, model: claude }
    codex: { agent: codex, model: gpt }

measures:
  checks:
    tests-pass: { run: python3 -m unittest, take: [lib.py] }
    # The file asks for docstrings, so this check shows whether the agent followed the file at all.
    docstrings:
      run: python3 -c 'import ast; print(sum(bool(ast.get_docstring(node)) for node in ast.parse(open("lib.py").read()).body if isinstance(node, ast.FunctionDef)))'
      type: number
      take: [lib.py]

analysis:
  primary: { measure: tests-pass, compare: guide, within: program }
