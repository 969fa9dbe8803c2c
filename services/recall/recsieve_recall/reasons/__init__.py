"""Why an item is on a page, or isn't.

Reasons are found by experiment: a route is asked again with one thing about the user left out, and the ranker with one
route's evidence left out. So they are true of what served, and a new route or ranker needs no code here.
"""
