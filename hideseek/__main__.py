from hideseek.cli.main import main

main()
