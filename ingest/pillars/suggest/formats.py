"""Suggestions as text for the terminal."""

from collections import Counter
from collections.abc import Iterator

from pillars.suggest.proposals import Plan, Proposal
from pillars.suggest.suggestions import Suggestions
from pillars.text.terminal import counted, one_line

_SHOWN_ALARMS = 2


def as_text(suggestions: Suggestions) -> str:
    plans = sorted(suggestions.plans, key=lambda plan: (plan.asset.kind != "source", plan.asset.id))
    blocks = [list(_plan_lines(plan)) for plan in plans if _shown(plan) or plan.problem]
    return "\n\n".join("\n".join(lines) for lines in [*blocks, list(_summary(suggestions))])


def _shown(plan: Plan) -> list[Proposal]:
    """Those over the budget may be thousands, and are only counted."""
    return [proposal for proposal in plan.proposals if not proposal.is_over_budget]


def _plan_lines(plan: Plan) -> Iterator[str]:
    asset = plan.asset
    yield one_line(f"{asset.label} ({asset.materialized or asset.kind}, {asset.yaml_file})")
    if plan.problem:
        yield f"  Cannot be read. {one_line(plan.problem)}"
    for proposal in _shown(plan):
        heading, *details = map(one_line, _proposal_lines(proposal))
        yield from (f"  {heading}", *(f"      {detail}" for detail in details))
    if unpaid := [proposal.test for proposal in plan.proposals if proposal.is_over_budget]:
        yield f"  Over the budget: {', '.join(dict.fromkeys(unpaid))}."
    yield from (f"  {one_line(note)}" for note in plan.notes)
    if asset.package and plan.kept:
        yield "  " + one_line(
            f"The package {asset.package} declares it, so --write leaves it alone. Add these tests"
            f" to {asset.yaml_file} in that package, or declare the table as a source of your own."
        )


def _proposal_lines(proposal: Proposal) -> Iterator[str]:
    arguments = ", ".join(
        f"{name}: {'[' + ', '.join(value) + ']' if isinstance(value, list) else value}"
        for name, value in proposal.arguments.items()
    )
    title = f"{proposal.test} {proposal.column or ''} {f'({arguments})' if arguments else ''}"
    if proposal.left_out:
        yield f"- {title}"
        yield f"left out: {proposal.left_out}"
        return
    yield f"+ {title}"
    yield f"why: {proposal.reason}"
    yield from (f"loosened: {change}" for change in proposal.changes)
    yield f"replay: {proposal.replay}"
    yield from (f"alarm: {sentence}" for sentence in proposal.alarms[:_SHOWN_ALARMS])


def _summary(suggestions: Suggestions) -> Iterator[str]:
    plans = suggestions.plans
    kept = [proposal for plan in plans for proposal in plan.kept]
    left_out = sum(len(_shown(plan)) for plan in plans) - len(kept)
    unpaid = [plan for plan in plans for proposal in plan.proposals if proposal.is_over_budget]
    if kept:
        assets = counted(sum(bool(plan.kept) for plan in plans), "asset")
        seconds = sum(proposal.seconds for proposal in kept)
        kinds = Counter(proposal.test.removeprefix("pillars.") for proposal in kept)
        listed = ", ".join(f"{count:,} {test}" for test, count in kinds.most_common())
        yield f"{counted(len(kept), 'test')} for {assets}: {listed}. They only warn."
        yield f"By their replay they add at most about {seconds:.0f} s to a build on one thread."
    if left_out:
        yield f"{counted(left_out, 'test')} left out."
    if unpaid:
        yield (
            f"Over the budget: {counted(len(unpaid), 'test')} for"
            f" {counted(len(set(unpaid)), 'asset')}. Select those that matter, or raise --budget."
        )
    if suggestions.holidays:
        first, last = suggestions.holidays[0], suggestions.holidays[-1]
        yield f"{counted(len(suggestions.holidays), 'holiday')} from {first} to {last}."
    if unread := sum(bool(plan.problem) for plan in plans):
        yield f"{counted(unread, 'table')} could not be read. If one is not built, build it first."
    if ephemeral := [plan.asset.label for plan in plans if plan.asset.materialized == "ephemeral"]:
        yield one_line(f"Ephemeral models have no table to watch: {', '.join(ephemeral)}.")

    for problem in suggestions.problems.values():
        yield one_line(f"Not changed: {problem}")

    files = counted(len(suggestions.files), "file")
    if not suggestions.files:
        yield "No file was changed." if suggestions.problems or kept else "There is nothing to add."
    elif suggestions.is_written:
        yield f"Added to {files}. Next: `pillars run -- dbt build`, and then `pillars status`."
    else:
        yield f"Nothing was changed. With --write, this is added to {files}."
