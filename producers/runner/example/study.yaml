# yaml-language-server: $schema=study.schema.json
schema: ebo.study/v1
id: example
trials: 3
caps:
  seconds: 600        # for each attempt
  # usd: 1            # estimated spend of each attempt; needs a model that has a price
  # totalUsd: 10      # and of the whole study

tasks:
  - id: off-by-one
    prompt: ./test.sh fails. Fix sum.sh, and leave the test as it is.
    workspace: tasks/off-by-one
    verifier: verify/off-by-one.sh    # or a command that passes by its exit code: {command: ./test.sh}

conditions:
  # These two run a script in place of Claude Code, so they need no account and cost nothing.
  - id: careful
    harness: claude
    executable: ./stand-in.sh
  - id: hasty
    harness: claude
    executable: ./stand-in.sh

  # Real ones look like this. The agent runs commands as you, with no sandbox.
  # - id: claude
  #   harness: claude
  #   model: claude-sonnet-4-5
  #   env: [ANTHROPIC_API_KEY]    # or CLAUDE_CODE_OAUTH_TOKEN, from 'claude setup-token'
  # - id: advised                 # the same, with your advice
  #   harness: claude
  #   model: claude-sonnet-4-5
  #   env: [ANTHROPIC_API_KEY]
  #   files: {CLAUDE.md: advised.md}    # or prompt: Run the tests first.
  # - id: codex
  #   harness: codex
  #   model: gpt-5
  #   effort: low
  #   env: [OPENAI_API_KEY]
