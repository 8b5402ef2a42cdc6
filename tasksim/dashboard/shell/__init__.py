"""What the pages have in common. Each idea has one module.

==============  ==========================================================================
``frame``       The header, the place of controls and the Python that every page has.
``link``        A page's settings, kept in its address.
``controls``    Widgets tied to a link: the rule, the seed, lists, sliders and lazy tabs.
``computing``   Work that takes time: its cache, progress bar, Run button and Cancel.
``worker``      The process that does long work while others are using the server.
``visitors``    Whether others are using it, and whether this visitor is on a phone.
``wording``     How a note's options are named on the page.
``ui``          Notes and refusals. Pages also take ``charts`` and ``text`` from here.
``charts``      Figures: their size, text equivalent, legend and saved image.
``text``        Users' text in Markdown, and the full names of TS, ATS and ETS.
``code``        The Python that reproduces a page.
``export``      The Share menu, presentation mode and downloads.
``navigation``  The seven pages.
``web``         Our own style sheets and scripts.
==============  ==========================================================================
"""
