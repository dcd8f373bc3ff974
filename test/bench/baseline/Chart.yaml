apiVersion: v2
name: baseline
description: The example webhook of our chart, with its certificate made in the usual ways
version: 1.0.0
