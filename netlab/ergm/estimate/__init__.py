"""The estimates, and the log-likelihood.

logit         maximises the likelihood of independent dyads, and finds infinite estimates
exact         feeds it the dyads, for the terms that leave them independent
pseudo        feeds it the change statistics, for the pseudolikelihood
montecarlo    starts from those two, and hands over to
search        which moves by Newton steps, and recovers when a chain runs away
samples       draws at each point until newton can work the next step out
loglik        integrates from the exact model to the estimate
"""
