"""Controls for the toy distributions that Explore, Lessons and Figure 1 show."""
