"""The kinds of cluster that gpuyard deploys to. Each is a package with its settings and a `SiteProfile`."""
