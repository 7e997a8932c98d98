"""The two experiments of the (RSA)² paper that compare listeners with people: its Table 1."""
