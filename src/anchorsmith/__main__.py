from anchorsmith.errors import needing_packages

with needing_packages("the command"):
    from anchorsmith.cli import main

main()
