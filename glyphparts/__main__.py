from glyphparts.cli import main

main()
