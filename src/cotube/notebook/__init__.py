"""A result as a table, a picture, a plot or another library's type. `Result`'s methods lead here."""
