"""The driver's part of a run: it hands all known work to a dealer, and advances the sweeps."""

import pickle
from collections.abc import Generator
from contextlib import closing

import ray

from swarmstudy.cluster.connect import connected
from swarmstudy.cluster.dealer import Dealer, Orders
from swarmstudy.cluster.distant import DistantDealer
from swarmstudy.cluster.driver import Reply, ReplyChannel
from swarmstudy.cluster.nodes import Needs, check_head
from swarmstudy.execution.backlog import Backlog, Work
from swarmstudy.execution.result import TrialResult
from swarmstudy.execution.threads import one_thread


def run(channel: ReplyChannel, work: Work, cpus: int | None) -> Generator[list[TrialResult]]:
    """Yields finished trials, and an empty list now and then as a sign of life."""
    # Sweeps are judged here, and threads would change the order of their sums.
    with connected(channel, cpus), one_thread(), closing(_dealer(channel, work, cpus)) as dealer:
        backlog = Backlog(work)
        while not backlog.is_done:
            results, batches = backlog.advance()
            if batches:
                dealer.add(pickle.dumps(batches), backlog.has_sweeps)
            for news in dealer.collect(wait=backlog.awaits_results and not backlog.can_advance):
                if isinstance(news, Exception):
                    raise news
                if isinstance(news, str):
                    channel.send(Reply.SAY, news)
                else:
                    backlog.record(finished := pickle.loads(news))
                    results += finished
            yield results


def _dealer(channel: ReplyChannel, work: Work, cpus: int | None) -> Dealer | DistantDealer:
    if is_distant := channel.cluster.startswith("ray://"):
        check_head()
    datasets = {digest: ray.put(data) for digest, data in work.datasets.items()}
    if channel.cluster == "local":  # it was started with no more CPUs than it may use
        return Dealer(Orders(datasets, work.fanout, None, None))
    orders = Orders(datasets, work.fanout, cpus, Needs(work.needs))
    return DistantDealer(orders) if is_distant else Dealer(orders)
