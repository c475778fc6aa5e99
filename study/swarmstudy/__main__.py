from swarmstudy.cli import main

main()
