"""The HTTP service, and its page for correcting readings and teaching from them."""
