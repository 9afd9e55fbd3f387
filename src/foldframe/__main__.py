from foldframe.cli import main

main()
