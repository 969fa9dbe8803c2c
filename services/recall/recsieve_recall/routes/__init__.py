"""The routes by name. A new one is a file in this folder and a line here."""

from recsieve_recall.routes.again import Again
from recsieve_recall.routes.context import InContext
from recsieve_recall.routes.embedding import Embedding
from recsieve_recall.routes.fresh import Fresh
from recsieve_recall.routes.itemcf import ItemCF
from recsieve_recall.routes.personalrank import PersonalRank
from recsieve_recall.routes.popular import Popular
from recsieve_recall.routes.profile import Profile
from recsieve_recall.routes.route import Route
from recsieve_recall.routes.sequence import NextInSequence
from recsieve_recall.routes.simrank import SimRank
from recsieve_recall.routes.social import Social
from recsieve_recall.routes.tags import Tags
from recsieve_recall.routes.usercf import UserCF

ROUTES: dict[str, type[Route]] = {
    "popular": Popular,
    "fresh": Fresh,
    "tags": Tags,
    "profile": Profile,
    "itemcf": ItemCF,
    "usercf": UserCF,
    "personalrank": PersonalRank,
    "simrank": SimRank,
    "embedding": Embedding,
    "social": Social,
    "context": InContext,
    "sequence": NextInSequence,
    "again": Again,
}
