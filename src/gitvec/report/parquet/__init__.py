"""Write the one shape of Parquet file that embeddings need. The smallest library for it adds 35 MB to an install."""
