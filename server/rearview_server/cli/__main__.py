from rearview_server.cli.main import main

main()
