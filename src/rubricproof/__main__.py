from rubricproof.cli.main import main

main()
