from recsieve_shared.limits import *  # noqa: F403
