"""The pages, style sheets and scripts of the site."""
