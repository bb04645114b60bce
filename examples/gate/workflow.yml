# Compares a pull request's CLAUDE.md with the base branch's. Commit this study as `gate/`, add PInspect to your
# package.json, and copy this file to .github/workflows/. Protect it with CODEOWNERS, because a pull request can edit it.
name: Instruction gate
on:
  pull_request:
    paths: [CLAUDE.md]
permissions:
  contents: read

jobs:
  gate:
    # A pull request from a fork must not get the key.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      # The tasks, the checks and the margin come from the base branch, so a change cannot lower its own bar.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install PInspect
        run: npm ci
      - name: Give each arm its file
        env:
          base: ${{ github.event.pull_request.base.sha }}
          changed: ${{ github.event.pull_request.head.sha }}
        run: |
          for arm in base changed; do
            rm -rf "gate/$arm" && mkdir "gate/$arm"
            if [ -n "$(git ls-tree "${!arm}" CLAUDE.md)" ]; then git show "${!arm}:CLAUDE.md" > "gate/$arm/CLAUDE.md"; fi
          done
      - name: Run both arms
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          npx --no pinspect lock gate/experiment.yaml --replace
          npx --no pinspect run gate/experiment.yaml --grade --out record
      - name: Decide
        if: ${{ !cancelled() }}
        run: |
          npx --no pinspect pack record --out record.zip
          npx --no pinspect verify record.zip
          npx --no pinspect report record.zip --gate --markdown >> "$GITHUB_STEP_SUMMARY"
      # Every attempt is kept, so running the job again until it passes shows. The pack holds the tasks' source, and the
      # artifacts of a public repository are public.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: record-${{ github.run_attempt }}
          path: record.zip
