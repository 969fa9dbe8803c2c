"""`python -m recsieve`"""

from recsieve.cli import main

if __name__ == "__main__":
    main()
