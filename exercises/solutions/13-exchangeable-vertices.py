# %% [markdown]
# # Exercises: exchangeable vertices
#
# Nine questions on graphons, blocks and latent positions.

# %%
import networkx as nx
import numpy as np

# %% [markdown]
# ## 1. Two integrals
#
# Take the graphon $w(u, v) = (u + v)/2$. Set `one_tie` to the probability that vertices 1 and 2 are tied, and `two_ties` to the probability that vertex 1 is tied to both 2 and 3. Give fractions, or three decimals.

# %% exercise="integrals" points=2
### BEGIN SOLUTION
# Given its trait u, a vertex is tied to a random other with probability u/2 + 1/4.
one_tie = 1 / 4 + 1 / 4
# Its two ties are independent given u, so integrate the square: u^2/4 + u/4 + 1/16.
two_ties = 1 / 12 + 1 / 8 + 1 / 16
### END SOLUTION

# %% key="integrals"
from netlab.grading import expect


def check_integrals(one_tie, two_ties):
    expect.close(one_tie, 0.5, "Your probability of one tie", rel=0.005)
    slips = {
        1 / 4: "The two ties share vertex 1's trait, so they are not independent.",
        7 / 24: "Vertices 2 and 3 each have a trait of their own.",
    }
    expect.close(two_ties, 13 / 48, "Your probability of two ties", slips, rel=0.005)


HINTS = [
    "Fix the trait $u$ of vertex 1. What is its chance of a tie to a vertex with a random trait?",
    "That chance is $\\int w(u, v)\\,dv$. Integrate it over $u$, and then integrate its square.",
]
WRONG = [("two_ties = one_tie**2", "not independent"), ("two_ties = 7 / 24", "of their own")]

# %% [markdown]
# ## 2. One graphon, many networks
#
# Draw 300 independent undirected networks of 30 vertices, without loops, from the graphon $w(u, v) = \min(u, v)$. Store their numbers of edges in `edge_counts`. Under $G(n, p)$ at the same density, the number of edges has a standard deviation of about 10. How does yours compare?

# %% exercise="edge_counts" points=2
### BEGIN SOLUTION
rng = np.random.default_rng(1)
edge_counts = []
for _ in range(300):
    u = rng.random(30)  # Fresh traits for each network.
    p = np.minimum(u[:, None], u)
    edge_counts.append(np.triu(rng.random((30, 30)) < p, k=1).sum())
# The spread is over twice that of G(n, p): ties that share a vertex are correlated.
### END SOLUTION


# %% key="edge_counts"
def check_edge_counts(edge_counts):
    # A tie has variance 2/9. Two ties that share a vertex have covariance 2/15 - 1/9.
    sd = (435 * 2 / 9 + 30 * 29 * 28 / 45) ** 0.5
    slips = {290: "Is each pair counted twice?", 300: "Is each pair counted twice?"}
    expect.that(
        np.std(edge_counts) > 0.7 * sd,
        "Your counts vary too little. Each network needs fresh traits, one for each vertex.",
    )
    expect.mean(edge_counts, 145, "Your counts", slips, sd=sd, at_least=300)
    expect.that(
        np.all(np.mod(edge_counts, 1) == 0),
        "A network has a whole number of edges. Toss a coin for each pair, and count the ties.",
    )


HINTS = [
    "For each network draw 30 traits, make the matrix of probabilities, and toss a coin for each pair.",
    "`np.minimum(u[:, None], u)` is the matrix. `np.triu(..., k=1)` keeps each pair once.",
]
WRONG = [
    (
        "np.triu(rng.random((30, 30)) < p, k=1).sum()",
        "2 * np.triu(rng.random((30, 30)) < p, k=1).sum()",
        "twice",
    ),
    ("rng.random((30, 30)) < p", "p", "Toss a coin"),
    ("u = rng.random(30)", "u = np.linspace(0, 1, 30)", "fresh traits"),
    ("np.minimum(u[:, None], u)", "u[:, None] * u", "not right"),
]

# %% [markdown]
# ## 3. Comparing partitions
#
# Because of label switching, two lists of block labels cannot be compared entry by entry. Write `agreement(a, b)`: the share of pairs of distinct vertices on which two partitions agree, by putting the pair together in both or apart in both. (This is the Rand index.) `a` and `b` are numpy arrays, and may have different numbers of blocks.


# %% exercise="agreement" points=2
def agreement(a, b):
    """Return the share of pairs that the two partitions treat alike."""
    ### BEGIN SOLUTION
    # Whether two vertices share a block does not depend on what the blocks are called.
    i, j = np.triu_indices(len(a), k=1)
    return np.mean((a[i] == a[j]) == (b[i] == b[j]))
    ### END SOLUTION


# %% key="agreement"
def check_agreement(agreement):
    a, b = np.array([0, 0, 0, 1, 1]), np.array([1, 1, 0, 0, 2])
    slips = {
        1 / 5: "Compare pairs of vertices, not the labels themselves.",
        17 / 25: "A vertex does not form a pair with itself.",
        1 / 10: "A pair that is apart in both partitions is an agreement too.",
    }
    expect.close(agreement(a, b), 6 / 10, "The agreement of 0 0 0 1 1 with 1 1 0 0 2", slips)
    expect.close(agreement(a, 1 - a), 1, "The agreement of a partition with itself, renamed,")


def hidden_agreement(agreement):
    a, b = np.arange(12) // 4, np.arange(12) % 2
    expect.close(agreement(a, b), 30 / 66, "The agreement")


HINTS = [
    "For each pair, ask of each partition whether the two vertices have the same label.",
    "`np.triu_indices(n, k=1)` lists the pairs. Compare `a[i] == a[j]` with `b[i] == b[j]`.",
]
WRONG = [
    ("agreement = lambda a, b: np.mean(a == b)", "not the labels"),
    ("agreement = lambda a, b: np.mean((a[:, None] == a) == (b[:, None] == b))", "with itself"),
    (") == (b[i]", ") & (b[i]", "apart in both"),
]

# %% [markdown]
# ## 4. Two partitions of a karate club
#
# Zachary's karate club split in two. The cell below gives its adjacency matrix and two partitions: `factions`, by the side that each member took, and `leaders`, which sets the five best-connected members apart from the rest.
#
# For each partition, fit the block model's tie probabilities and compute the log-likelihood of the ties, $\sum_{i<j} \{y_{ij} \log p_{ij} + (1 - y_{ij}) \log(1 - p_{ij})\}$. Set `logliks` to a dict with the keys `"factions"` and `"leaders"`.

# %%
club = nx.karate_club_graph()
y = nx.to_numpy_array(club, weight=None)
factions = np.array([club.nodes[member]["club"] == "Officer" for member in club], int)
leaders = (y.sum(axis=1) >= 9).astype(int)

# %% exercise="logliks" points=2
### BEGIN SOLUTION
logliks = {}
i, j = np.triu_indices(len(y), k=1)
for name, block in {"factions": factions, "leaders": leaders}.items():
    # With two blocks, the sum of the labels tells the three kinds of pair apart.
    kind, tie = block[i] + block[j], y[i, j]
    p = np.array([tie[kind == k].mean() for k in range(3)])[kind]
    logliks[name] = np.sum(tie * np.log(p) + (1 - tie) * np.log(1 - p))
### END SOLUTION


# %% key="logliks"
def check_logliks(logliks):
    def total(*cells):
        return sum(m * np.log(m / n) + (n - m) * np.log(1 - m / n) for m, n in cells)

    right = {
        "factions": total((35, 136), (11, 289), (32, 136)),
        "leaders": total((5, 10), (54, 145), (19, 406)),
    }
    # Half the sum over the whole matrix includes its diagonal of absent ties.
    diagonal = {
        "factions": 17 * np.log(1 - 35 / 136) + 17 * np.log(1 - 32 / 136),
        "leaders": 5 * np.log(1 - 5 / 10) + 29 * np.log(1 - 19 / 406),
    }
    loops = "A vertex does not form a pair with itself. Leave out the diagonal."
    slips = [
        ({k: 2 * v for k, v in right.items()}, "Each pair should count once."),
        ({k: v + diagonal[k] / 2 for k, v in right.items()}, loops),
        ({k: v + diagonal[k] for k, v in right.items()}, loops),
    ]
    expect.close(logliks, right, "Your dict", slips)


HINTS = [
    "There are three kinds of pair: inside block 0, inside block 1, and between them. Each has its own density.",
    "A kind with $m$ ties among $N$ pairs adds $m \\log(m/N) + (N - m) \\log(1 - m/N)$.",
]
WRONG = [
    ("= np.sum(", "= 2 * np.sum(", "count once"),
    ("len(y), k=1", "len(y), k=0", "off in"),
    (
        "for name, block in {'factions': factions, 'leaders': leaders}.items():\n"
        "    z = np.eye(2)[block]\n"
        "    p = z @ (z.T @ y @ z / (z.T @ (1 - np.eye(34)) @ z)) @ z.T\n"
        "    logliks[name] = np.sum(y * np.log(p) + (1 - y) * np.log(1 - p)) / 2",
        "diagonal",
    ),
]

# %% [markdown]
# ## 5. What did the model find?
#
# Which partition has the higher likelihood? Explain why, and say what that means for someone who fits a block model in order to find communities.

# %% [markdown] exercise="communities" points=2
# BEGIN SOLUTION
# The leaders' partition fits better. A block model gives all members of a block the same expected degree, and the club's degrees are very unequal, so two blocks explain more by separating hubs from the rest than by separating the factions.
#
# Blocks are sets of vertices with similar patterns of ties, and need not be communities. To find communities, allow more blocks, or give each vertex a degree parameter of its own, and look at the fitted probabilities before naming the blocks.
# END SOLUTION

# %% key="communities"
RUBRIC = [
    (1, "Says that the leaders' partition wins, because it accounts for unequal degrees."),
    (1, "Says that blocks need not be communities, and offers a remedy or a check."),
]

# %% [markdown]
# ## 6. A summary that needs no alignment
#
# `draws` holds posterior draws of latent positions, with shape (draws, vertices, 2), each rotated and shifted in its own way. Write `mean_distances(draws)`, which returns the matrix of posterior mean distances between the vertices.


# %% exercise="mean_distances" points=2
def mean_distances(draws):
    """Return the posterior mean of the distance between each two vertices."""
    ### BEGIN SOLUTION
    # Distances survive rotation, so measure within each draw and average afterwards.
    gaps = draws[:, :, None] - draws[:, None]
    return np.linalg.norm(gaps, axis=3).mean(axis=0)
    ### END SOLUTION


# %% key="mean_distances"
def check_mean_distances(mean_distances):
    triangle = np.array([[0.0, 0], [3, 0], [0, 4]])
    sides = np.array([[0, 3, 4], [3, 0, 5], [4, 5, 0]])
    slips = [
        (5 / 3 * sides, "Measure the distances within each draw, and only then average."),
        (41 / 3 * sides**2, "Those are squared distances."),
        ((41 / 3) ** 0.5 * sides, "Take the square root within each draw, before you average."),
        (2 * sides, "That is the median over the draws, and not the mean."),
    ]
    found = mean_distances(np.array([triangle, 1 - 2 * triangle, 6 * triangle]))
    expect.close(found, 3 * sides, "Your matrix", slips)


def hidden_mean_distances(mean_distances):
    points = np.random.default_rng(13).normal(size=(7, 5, 2))
    z = points @ [1, 1j]
    expect.close(mean_distances(points), abs(z[:, :, None] - z[:, None]).mean(0), "Your matrix")


HINTS = [
    "What happens to the mean of positions that have been rotated at random?",
    "Make one distance matrix for each draw, and average the matrices.",
]
WRONG = [
    (
        "    gaps = draws",
        "    draws = draws.mean(axis=0, keepdims=True)\n    gaps = draws",
        "only then",
    ),
    ("np.linalg.norm(gaps, axis=3)", "(gaps**2).sum(axis=3)", "squared"),
    (
        "np.linalg.norm(gaps, axis=3).mean(axis=0)",
        "np.median(np.linalg.norm(gaps, axis=3), axis=0)",
        "median",
    ),
]

# %% [markdown]
# ## 7. Search for the blocks
#
# In exercise 4 you were given the partitions. Now find one. Write `find_blocks(y, rng)`, which returns an array of zeros and ones: the split into two blocks with the highest `loglik`, the score of exercise 4, that it can find.
#
# A simple search will do. Start from random labels. Move each vertex in turn to the other block, and keep the move only if the score rises. Stop when no move helps. One climb can stop on a poor peak, so keep the best result of 30 such starts. The check hides two blocks in networks of about 30 vertices. Afterwards, try your search on the club.

# %%
from scipy.special import xlogy


def loglik(y, block):
    member = np.eye(2)[block]
    sizes = member.sum(axis=0)
    ties, pairs = member.T @ y @ member, np.outer(sizes, sizes) - np.diag(sizes)
    p = ties / np.maximum(pairs, 1)
    return (xlogy(ties, p) + xlogy(pairs - ties, 1 - p)).sum() / 2


# %% exercise="find_blocks" points=3
def find_blocks(y, rng):
    """Return each vertex's block, 0 or 1, in the best split found."""

    ### BEGIN SOLUTION
    def climb(block):
        score, moved = loglik(y, block), True
        while moved:
            moved = False
            for i in range(len(y)):
                trial = block.copy()
                trial[i] = 1 - trial[i]
                if (new := loglik(y, trial)) > score:
                    block, score, moved = trial, new, True
        return block

    # On two equal blocks, about half of the climbs miss the best split.
    peaks = [climb(rng.integers(2, size=len(y))) for _ in range(30)]
    return max(peaks, key=lambda block: loglik(y, block))
    ### END SOLUTION


# %% key="find_blocks"
def finds(find_blocks, sizes, chances, seed, advice):
    """Hide two blocks, far plainer than chance could make, and expect them back."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat([0, 1], sizes))
    p = np.array(chances)[np.ix_(truth, truth)]
    upper = np.triu(rng.random(p.shape) < p, k=1)
    found = np.ravel(find_blocks((upper | upper.T).astype(float), rng))
    shaped = len(found) == len(truth) and set(found.tolist()) <= {0, 1}
    expect.that(shaped, "Return a 0 or a 1 for each vertex.")
    expect.that(np.mean(found == truth) in (0, 1), advice)


def check_find_blocks(find_blocks):
    advice = "Your search misses two communities. Does it keep the moves that raise the score?"
    finds(find_blocks, [15, 15], [[0.8, 0.1], [0.1, 0.8]], 1, advice)
    advice = "Your search misses blocks that avoid themselves. Blocks need not be communities."
    finds(find_blocks, [15, 15], [[0.1, 0.8], [0.8, 0.1]], 2, advice)


def hidden_find_blocks(find_blocks):
    finds(find_blocks, [9, 24], [[0.9, 0.5], [0.5, 0.05]], 3, "Your search misses a core.")


HINTS = [
    "Write one climb first. `rng.integers(2, size=len(y))` gives it a start.",
    "Sweep over the vertices inside a `while` loop, until a whole sweep changes nothing. Try each move on a copy of the labels.",
]
WRONG = [
    (")) > score", ")) < score", "raise the score"),
    ("find_blocks = lambda y, rng: y.sum(1) > np.median(y.sum(1))", "two communities"),
    ("find_blocks = lambda y, rng: np.linalg.eigh(y)[1][:, -2] > 0", "avoid themselves"),
    ("find_blocks = lambda y, rng: np.arange(len(y))", "a 0 or a 1"),
]
RIGHT = [("range(len(y))", "rng.permutation(len(y))")]

# %% [markdown]
# ## 8. Derive the spread of the degrees
#
# Draw $n$ vertices from a graphon $w$. Let $g(u) = \int w(u, v)\,dv$, and let $p$ be the mean of $g(U)$.
#
# 1. Given that vertex 1 has the trait $u$, what is the distribution of its degree $D$, and why?
# 2. Show that $\operatorname{var}(D) = (n-1)\,p(1-p) + (n-1)(n-2) \operatorname{var} g(U)$.
# 3. When are the degrees no more spread than in $G(n, p)$? What does that mean for sorting by degree?

# %% [markdown] exercise="derivation" points=3
# BEGIN SOLUTION
# 1. Each other vertex has its own trait and its own coin, so given $u$ the $n - 1$ ties are independent, each with probability $g(u)$. The degree is binomial.
# 2. $D$ is a sum of $n - 1$ ties, each with variance $p(1 - p)$. Two of them are both present with probability $E\{g(U)^2\}$, so their covariance is $E\{g(U)^2\} - p^2 = \operatorname{var} g(U)$. There are $(n-1)(n-2)$ ordered pairs of them.
# 3. The first term is the variance in $G(n, p)$, and the second vanishes only if $g$ is constant, as for two equal groups. A degree then has the same distribution whatever the trait, so sorting by it reveals nothing.
# END SOLUTION

# %% key="derivation"
RUBRIC = [
    (1, "Argues that the ties are independent given the trait, and names the binomial."),
    (1, "Adds the covariances of ties with a common end, or uses the law of total variance."),
    (1, "Sees that g must be constant, and that degree then says nothing of the trait."),
]

# %% [markdown]
# ## 9. The blocks of a novel
#
# In `novel`, two characters of *Les Misérables* are tied if they appear in a chapter together. Fit block models with `fit_blocks`, copied from the chapter along with `block_densities`, `climb` and `icl`. Start with `import pandas as pd` and `from scipy.special import softmax, xlogy`, which they need. Report in about 150 words: how many blocks, what kinds they are, what survives another seed, and one check of the fit.

# %%
novel = nx.les_miserables_graph()
together = nx.to_numpy_array(novel, weight=None)  # Carry on from here.

# %% [markdown] exercise="novel" points=4
# BEGIN SOLUTION
# I fitted one to nine blocks, with 30 starts each, from three seeds. Every time the ICL was highest at 6 blocks, with seven close behind.
#
# Four blocks are communities, in which over 75% of pairs are tied: the students with Marius, the Thénardiers' gang, Fantine's circle, and the people at Champmathieu's trial. The other two are not. One holds about 40 minor characters who hardly meet each other. The other is Valjean, who meets people everywhere. All six survive a change of seed, but single characters move: Javert joins Valjean in one fit and the gang in the others.
#
# The network has 467 triangles. Networks simulated from the best fit have about 350 to 470, so it is at the top of the range. That is natural, since each chapter ties all of its characters to each other at once, where the model tosses a coin for each pair. The blocks describe the plot, and are no evidence of how its ties arose.
#
# ```python
# fits = [fit_blocks(together, k, seed) for k in range(1, 10) for seed in (1, 2, 3)]
# block = max(fits, key=lambda block: icl(together, block))
# b = block_densities(together, np.eye(block.max() + 1)[block])
# ```
# END SOLUTION

# %% key="novel"
RUBRIC = [
    (1, "Chooses the number of blocks by ICL, with many starts, and says how close the choice is."),
    (1, "Reads the fitted probabilities, and tells communities from hubs and periphery."),
    (1, "Repeats the search from another seed, and reports only what survives."),
    (1, "Checks a feature by simulation, and says what the result shows."),
]
