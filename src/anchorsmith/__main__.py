from anchorsmith.cli import main

main()
