"""Tables, the live board, graphs, the HTML report and JSON shapes."""
