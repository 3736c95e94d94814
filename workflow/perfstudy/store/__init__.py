"""Where results are kept: folders, records and manifests."""
