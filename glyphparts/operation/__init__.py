"""What is done with built models: reporting, promotion, screening, editing and cleaning."""
