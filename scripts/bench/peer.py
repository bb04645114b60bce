"""The benchmark's work in Inspect: peer.py SANDBOX RUNS COMMANDS JOBS LOG_DIR"""
import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash

sandbox, runs, commands, jobs, log_dir = sys.argv[1], *map(int, sys.argv[2:5]), sys.argv[5]


def reply(messages, tools, tool_choice, config):
    done = sum(message.role == "tool" for message in messages)
    if done < commands:
        output = ModelOutput.for_tool_call("mockllm/model", "bash", {"command": f"echo step {done + 1}"})
    else:
        output = ModelOutput.from_content("mockllm/model", "Finished.")
    # Given, so that the mock spends no time counting tokens.
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output


task = Task(
    dataset=[Sample(input="Run the commands.", id=run + 1) for run in range(runs)],
    solver=[use_tools(bash()), generate()],
    sandbox="local" if sandbox == "local" else ("docker", sandbox),
)
[log] = eval(
    task,
    model=get_model("mockllm/model", custom_outputs=reply),
    max_samples=jobs,
    max_connections=jobs,
    max_sandboxes=jobs,
    max_subprocesses=jobs,
    display="none",
    log_dir=log_dir,
)
assert log.status == "success", log.error
assert log.results.completed_samples == runs
