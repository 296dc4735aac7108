"""The preflight rules, with a module for each topic and a package for each site and GPU vendor."""
