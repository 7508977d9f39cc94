"""The picture of each result on data. Imported only when one is asked for."""
