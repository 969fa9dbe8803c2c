"""`recsieve check`"""

from recsieve.commands.data_options import DataOptions
from recsieve.commands.groups import grouped
from recsieve.commands.training_options import Config, Repeats
from recsieve.tables import print_account, print_notes
from recsieve.terminal import console, print_table


@grouped
def check(data: DataOptions, repeats: Repeats = None, config: Config = None) -> None:
    """Show how each file is read, what is suspect, and which routes the data can feed."""
    from recsieve_shared.settings import load_settings
    from recsieve_train.dataset import Dataset
    from recsieve_train.feeding import route_needs
    from recsieve_train.overview import overview, unlocks
    from recsieve_train.reading import read_tables

    source, settings = data.source(), load_settings(config).events
    tables = read_tables(source)
    for account in tables.accounts:
        print_account(account)
    dataset = Dataset.of(tables, settings, repeats=bool(repeats), context=source.context)
    console.print("", *overview(tables, dataset), "", sep="\n")
    print_notes(dataset.notes or ["nothing looks suspect"])

    needs = route_needs(tables, dataset, settings)
    print_table("Routes", ["route", "the data"], [[name, need or "feeds it"] for name, need in needs.items()], words=2)
    if more := list(unlocks(tables, dataset)):
        print_table("What more would unlock", ["with", "you get"], more, words=2)
