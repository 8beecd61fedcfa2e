"""The three views as the Repo2Vec paper describes them."""
