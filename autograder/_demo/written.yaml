# What the demo's synthetic students write in words. No person handed in any of it.
#
# Each question has one entry for each item of its rubric, in order: a sentence that earns the item,
# and one that does not. One of the choices in each <a|b> is drawn.

written_scaling:
  - - <Least squares|OLS|Plain regression|The unpenalized fit> <just|simply|only|then> <divides|rescales|shrinks> <that weight|the coefficient|$\beta_j$|its weight> by <$c$|the same factor|the scale>, <so|and so|hence|thus> <predictions stay put|nothing changes|we predict the same|$X\beta$ is unchanged>.
    - <Least squares|OLS|Plain regression> <changes too|is affected|moves a little|also shifts>, <because|since|as> <the errors grow|the matrix differs|units matter|numbers get big>.
  - - <Ridge|The L2 penalty|The ridge term|Regularization> <charges for|punishes|looks at|depends on> <the size of the weight|$\beta_j^2$|how big weights are|each weight's size>, <which|and that> <depends on the units|now differs|is $c^2$ times smaller|the scale alters>.
    - <Ridge|The penalty|Regularization> <is more sensitive|is not linear|behaves differently|has a $\lambda$>, <I think|as in lecture|so it changes|obviously>.
  - - <A|Any|So a|Hence a> <feature|column|variable|predictor> with <large values|big numbers|a wide range|small units> <is shrunk less|escapes the penalty|gets off lightly|is barely penalized>.
    - <Always|We should|One must|It is best to> <standardize|normalize|scale the data|centre everything> <first|beforehand|anyway>.

written_sparsity:
  - - <L0|Counting non-zeros|The L0 "norm"|A count of weights> <is not convex|is combinatorial|has no useful slope|is NP-hard>, <so|and|hence> <we would try every subset|it needs a search|all $2^d$ subsets matter|descent is useless>.
    - <L0|The L0 penalty|Counting> <is too weak|overfits|is not a real norm|is slow in NumPy>.
  - - <L1|The lasso|The absolute value|The sum $\sum_j \lvert\beta_j\rvert$> <is convex|stays convex|has one minimum|has no local traps>, <so|and|hence> <we can solve it|iterations converge|it is tractable|ISTA works>.
    - <L1|The lasso> <is differentiable|is faster|is the standard|looks like a diamond>.
  - - <Near zero|At the origin|For small weights|Close to 0>, <its slope|L1's pull|the push|its gradient> <stays $\lambda$|is constant|does not fade|keeps its size>, <unlike ridge's|while ridge's vanishes|but $2\lambda\beta$ dies away|so weights reach 0>.
    - <Ridge|L2|Squaring> <also gives zeros|rounds weights down|is just smoother|punishes outliers>.

written_loss:
  - - (a) <The error rate|Accuracy|The 0-1 loss|Counting mistakes> <is easy to read|is what we care about|is intuitive|measures the real goal>.
    - (a) <The error rate|Accuracy|The 0-1 loss> <is a bad metric|is cheap to compute|is biased|lies in $[0, 1]$>.
  - - <But|However,|Sadly,|Yet> <it is|it's|that is|we get> <a step function|piecewise constant|flat between jumps|a staircase in $\beta$>, <so|and|hence|thus> <the gradient is 0|there is no slope|descent cannot move|$\nabla = 0$ almost everywhere>.
    - <But|However,|Yet> <it is *not convex*|it overfits|it needs a threshold|classes may be unbalanced>.
  - - <It also|And it|Besides, it|Moreover it> <ignores confidence|treats 0.51 like 0.99|cannot see near misses|throws the probabilities away>.
    - <The NLL|Log loss|Cross-entropy> <is just better|is more accurate|is the standard|was used in class>.
  - - "\n\n(b) <The log|A logarithm|Taking logs|$\\log$> <is increasing|is monotone|keeps the order|never decreases>, <so the best $\\beta$ stays.|so the optimum is the same.|so nothing is lost.|and so\n\n$$\\arg\\max_\\beta L = \\arg\\min_\\beta\\, -\\log L.$$\n\n>"
    - "\n\n(b) <The log|A logarithm|Taking logs> <makes it positive|makes it linear|is traditional|smooths things>."
  - - <It turns|We turn|That makes|This changes> <the product|$\prod_i p_i$|a long product|multiplication> into <a sum|$\sum_i \log p_i$|additions|separate terms>, <which is easy to differentiate|with a simple gradient|one for each row|so calculus is easier>.
    - <Logs|They|It> <make numbers smaller|cancel the $e$|are fast|help somehow>.
  - - <Also,|Finally,|Lastly,|And> <a product|multiplying|`np.prod`|the likelihood> <of many probabilities|over 1,000 rows|of tiny numbers|on big data> <underflows|rounds to 0|hits zero|leaves float range>.
    - <Also,|Finally,|And> <it avoids overflow|it converges faster|outliers matter less|it is convex>.

plot_boundaries:
  - ["plt.contourf(across, up, regions, alpha=0.2)", "# I could not get the regions to show"]
  - ["plt.scatter(*petals[:, 1:].T, c=species, s=14)", "plt.scatter(*petals[:, 1:].T, c='grey', s=14)"]
  - ["plt.xlabel('petal length')\nplt.ylabel('petal width')\nplt.legend(SPECIES)", "plt.show()"]
